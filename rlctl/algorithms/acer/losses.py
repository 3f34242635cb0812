"""ACER's targets and gradients, as pure functions (arXiv 1611.01224)."""

import torch
from torch import Tensor


def retrace(reward_t: Tensor, discount_t: Tensor, v_t: Tensor, q_t: Tensor, trace_t: Tensor) -> Tensor:
    """Targets for Q at the rows before those given (equation 5). All are [time, batch], and describe the *next* row.

    `trace_t` is lambda times the importance ratio cut at 1, and 0 where there is no next action.
    """
    carried = discount_t * trace_t
    targets = list((reward_t + discount_t * v_t - carried * q_t).unbind())
    for t, carry in reversed(list(enumerate(carried[:-1].unbind()))):
        targets[t] = torch.addcmul(targets[t], carry, targets[t + 1])
    return torch.stack(targets)


def importance_ratio(policy: Tensor, behaviour: Tensor, action: Tensor) -> Tensor:
    return policy.gather(-1, action) / behaviour.gather(-1, action).clamp(min=1e-12)


def policy_gradient(
    policy: Tensor, behaviour: Tensor, action: Tensor, gain: Tensor, advantages: Tensor, truncation: float
) -> Tensor:
    """The ascent direction on the logits: truncated importance sampling, with bias correction (equation 9).

    `policy`, `behaviour` and the critic's `advantages` are [..., options]. `action` and `gain`, its Retrace target less
    the baseline, are [..., 1].
    """
    ratio = importance_ratio(policy, behaviour, action)
    weights = torch.sub(policy, behaviour, alpha=truncation).clamp_(min=0).mul_(advantages)
    weights.scatter_add_(-1, action, ratio.clamp_(max=truncation) * gain)
    return pull(policy, weights)


def entropy_gradient(policy: Tensor, log_policy: Tensor) -> tuple[Tensor, Tensor]:
    """The entropy's gradient on the logits, [..., options], and the entropy, [..., 1]."""
    terms = policy * log_policy
    entropy = -terms.sum(-1, keepdim=True)
    return -terms.addcmul_(policy, entropy), entropy


def pull(policy: Tensor, weights: Tensor) -> Tensor:
    """The gradient on the logits of the sum of `weights` times the log-policy. Both are [..., options]."""
    return weights.addcmul(policy, weights.sum(-1, keepdim=True), value=-1)


def trust_region(gradient: Tensor, policy: Tensor, average_policy: Tensor, bound: float) -> Tensor:
    """The nearest direction along which KL(average || policy) rises by at most `bound` (equation 12), on the logits."""
    kl_gradient = policy - average_policy
    excess = ((kl_gradient * gradient).sum(-1, keepdim=True) - bound).clamp_(min=0)
    return gradient.addcmul(kl_gradient, excess / kl_gradient.square().sum(-1, keepdim=True).add_(1e-12), value=-1)
