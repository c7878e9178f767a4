"""The queues. Each is a subclass of `base.Queue` in a file of this folder, and the page and sheets find it here."""

import pkgutil
from importlib import import_module

from casekit.review.queues.base import Queue

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

QUEUES: dict[str, type[Queue]] = {queue.name: queue for queue in sorted(Queue.__subclasses__(), key=lambda q: q.place)}
