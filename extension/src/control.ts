// The page through which `margay.launch()` manages the extension.

import { command } from "./messages";
import { python } from "./ui/python";

Object.assign(globalThis, { command, python });
