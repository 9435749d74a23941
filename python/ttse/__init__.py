"""Experience for agents: the ttse rail, loaded in process.

`Rail` and `Task` serve any loop. The adapters are `ttse.langchain`, `ttse.openai_agents` and `ttse.openjiuwen`.
"""

from .messages import Advice, Item, LlmReply, LlmRequest, Recall, Scope, Status, Usage
from .rail import Rail
from .task import Task

__all__ = ["Advice", "Item", "LlmReply", "LlmRequest", "Rail", "Recall", "Scope", "Status", "Task", "Usage"]
