from msgspec.structs import replace

from margay_runtime.builtin.bench import Bench, builtin
from margay_runtime.errors import invalid
from margay_runtime.messages import Task, TaskStatus


@builtin()
async def create_task(bench: Bench, subject: str, description: str = "") -> Task:
    """Add a step to your to-do list, for work with many steps."""
    log = bench.speaker.log
    await log.note(task := Task(str(len(log.tasks) + 1), subject, "pending", description))
    return task


@builtin()
async def update_task(bench: Bench, task_id: str | int, status: TaskStatus | None = None) -> Task:
    """Set a step's status."""
    log = bench.speaker.log
    if (task := log.tasks.get(str(task_id))) is None:
        raise invalid(f"There is no task {task_id}.")
    await log.note(task := replace(task, status=status or task.status))
    return task


@builtin(read_only=True)
async def list_tasks(bench: Bench) -> list[Task]:
    """Show your to-do list."""
    return list(bench.speaker.log.tasks.values())
