"""PPO's advantages and losses, as pure functions."""

from torch import Tensor

MAX_LOG_RATIO = 10.0  # A narrow Gaussian that has moved gives ratios that would overflow.


def discounted_sums(terms: Tensor, carry: Tensor, longest: int) -> Tensor:
    """Solves `sums[t] = terms[t] + carry[t] * sums[t + 1]`. All are [rows], and at most `longest` rows are linked.

    Each pass doubles the reach, so that there is no loop over time.
    """
    sums = terms.clone()
    carry = carry.clone()
    reach = 1
    while reach < min(longest, len(terms)):
        sums[:-reach] += carry[:-reach] * sums[reach:]
        carry[:-reach] *= carry[reach:].clone()
        reach *= 2
    return sums


def advantages(
    v_tm1: Tensor, reward_t: Tensor, discount_t: Tensor, ratio_tm1: Tensor, trained: Tensor, decay: float, longest: int
) -> Tensor:
    """GAE (arXiv 1506.02438) with V-trace's correction for the actors' lag (arXiv 1802.01561). All are [rows].

    The rows are windows laid end to end, and each window's last row is not `trained`. `ratio_tm1` is the importance
    ratio of a row's action. It weights the TD errors that follow in earlier rows' advantages, and not in its own.
    """
    td_error = (reward_t + discount_t * v_tm1.roll(-1) - v_tm1) * trained
    carry = decay * discount_t * ratio_tm1.roll(-1).clamp(max=1) * trained
    return discounted_sums(td_error, carry, longest)


def standardized(advantage: Tensor, groups: Tensor) -> Tensor:
    """Advantages, [rows], with mean 0 and deviation 1 within each group. `groups`, [rows, groups], holds 0 or 1."""
    count = groups.sum(0).clamp_(min=1)
    centred = (advantage[:, None] - (advantage[:, None] * groups).sum(0) / count) * groups
    deviation = (centred.square().sum(0) / count).sqrt_()
    return (centred / (deviation + 1e-8)).sum(1)


def clipped_slope(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """The derivative of PPO's clipped objective (arXiv 1707.06347, equation 7) by `log_ratio`. All have one shape.

    It is 0 once the ratio has moved by more than `clip` in the direction that the advantage asks for.
    """
    ratio = log_ratio.clamp(max=MAX_LOG_RATIO).exp()
    return ratio * advantage * ((ratio - 1) * advantage.sign() <= clip)
