"""Methods as a user would write them, outside the package."""

import torch

from tta_core import Method, Step, setting


class Sharpen(Method):
    """Weights the views by their agreement with the current mean."""

    name = "sharpen"
    rounds: int = setting(5, "Rounds", "How often the weights are renewed.", limits=(1, 50))

    def solve(self, embeddings):
        s = embeddings.probabilities(embeddings.views)
        weights = s.new_full([len(s)], 1 / len(s))
        for _ in range(self.rounds):
            weights = (20 * s @ (weights @ s)).softmax(0)
            yield Step(weights=weights)


class Loudest(Method):
    """Each class's best logit, at 100% of ${1+1} {{x}} `y` \\n."""

    label = "=<b>Loud</b> & 50%_"
    scale: float = setting(1, "<i>Scale</i>", "100% of ${1+1} {{x}} `y` \\u", limits=(0.001, 10))

    def solve(self, embeddings):
        yield Step(logits=self.scale * embeddings.logits(embeddings.views).amax(0))


class Brighten(Method):
    """Learns a brightness, and weights the views by their confidence under it."""

    steps: int = setting(2, "Steps", limits=(1, 5))

    def tune(self, embeddings, encoder):
        shift = torch.zeros((), device=encoder.device, requires_grad=True)
        for _ in range(self.steps):
            confidence = embeddings.probabilities(encoder.embed(encoder.views(range(3)), noise=shift)).amax(1)
            (gradient,) = torch.autograd.grad(confidence.sum(), shift)
            shift = (shift + 0.05 * gradient.sign()).detach().requires_grad_()
            weights = torch.zeros(len(embeddings.views))
            weights[:3] = (confidence / confidence.sum()).cpu()
            yield Step(weights=weights, logits=embeddings.logits(encoder.embed(encoder.views([0]), noise=shift)[0]))


class Fragile(Method):
    parts: int = setting(1, "Parts", limits=(0, 3))

    def solve(self, embeddings):
        yield Step(logits=embeddings.logits(embeddings.views[0]) * (1 / self.parts))
