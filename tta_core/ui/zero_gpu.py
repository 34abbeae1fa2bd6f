"""Device work on a Space's ZeroGPU, which forks a worker for each job and charges the visitor for the time."""

import html
import math
import pickle
import re
from collections.abc import Iterator
from contextlib import closing

from tta_core.errors import TTAError
from tta_core.progress import Progress
from tta_core.run import device_work
from tta_core.run.device_work import Event, Job, Worker

# Generous guesses for ViT-L/14, never measured on ZeroGPU. A call must ask for no more than the visitor has left.
_START_SECONDS = 8  # to fork, and to move the weights
_VIEWS_PER_SECOND = 100
_PROMPTS_PER_SECOND = 2000
_TEMPLATES = 80


def seconds_for(job: Job) -> int:
    recipe, classes = job.recipe, len(job.names)
    views = recipe.view_count - job.known_views
    prompts = len(job.new_names) * (_TEMPLATES if recipe.is_ensemble else 1)
    for method in (recipe.methods[name] for name in job.methods if recipe.methods[name].tunes):
        images, texts = method.passes(recipe.view_count, classes)
        views, prompts = views + images, prompts + texts
    return math.ceil(_START_SECONDS + views / _VIEWS_PER_SECOND + prompts / _PROMPTS_PER_SECOND)


def _work(job: bytes, seconds: int) -> Iterator[bytes]:
    yield from map(pickle.dumps, device_work.work(pickle.loads(job)))


def worker() -> Worker:
    """Jobs and events cross as bytes that we pickled ourselves.

    `spaces` would send a tensor by moving it to shared memory, which frees the buffer under any array made from it.
    """
    import spaces
    from spaces.zero import ZeroGPUException

    on_gpu = spaces.GPU(_work, duration=lambda job, seconds: seconds)

    def work(job: Job) -> Iterator[Event]:
        yield Progress("Waiting for a GPU")
        try:
            with closing(on_gpu(pickle.dumps(job), seconds_for(job))) as events:
                yield from map(pickle.loads, events)
        except ZeroGPUException as error:  # such as a spent quota, in HTML
            yield TTAError(html.unescape(re.sub(r"<[^>]*>", "", str(error))))

    return work
