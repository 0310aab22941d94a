"""A model that says what a test tells it to, over every protocol, and is as strict as the real ones."""

from margay.scripted.heard import Heard, Said
from margay.scripted.model import ScriptedModel
from margay.scripted.replies import Call, Cut, Failure, Pause, Raw, Reply

__all__ = ["Call", "Cut", "Failure", "Heard", "Pause", "Raw", "Reply", "Said", "ScriptedModel"]
