"""What a careful researcher would script with JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from numba_peers import Array

jax.config.update("jax_enable_x64", True)


def tanh_sgd(
    X: Array, y: Array, w0: list[Array], batch: int, paths: int, steps: int
) -> Callable[[], object]:
    """An ensemble of SGD on a tanh network of depth 3, with the running distance and final loss.

    Batch 0 is the whole table. Each path has its own η, so that none can be shared.
    """
    rows, labels, start = jnp.array(X), jnp.array(y), [jnp.array(layer) for layer in w0]

    def loss(w: Any, x: Any, label: Any) -> Any:
        return ((jnp.tanh(jnp.tanh(x @ w[0].T) @ w[1].T) @ w[2] - label) ** 2).mean()

    def path(key: Any, eta: Any) -> Any:
        def step(state: Any, drawn: Any) -> Any:
            w, farthest = state
            sample = (rows[drawn], labels[drawn]) if batch else (rows, labels)
            w = [a - eta * g for a, g in zip(w, jax.grad(loss)(w, *sample), strict=True)]
            now = sum(((a - a0) ** 2).sum() for a, a0 in zip(w, start, strict=True))
            return (w, jnp.maximum(farthest, now)), None

        draws = jax.random.randint(key, (steps, batch), 0, len(y))
        w, farthest = jax.lax.scan(step, (start, 0.0), draws)[0]
        return farthest + loss(w, rows, labels)

    ensemble = jax.jit(jax.vmap(path))
    keys, etas = jax.random.split(jax.random.key(0), paths), jnp.linspace(0.01, 0.02, paths)
    return lambda: ensemble(keys, etas).block_until_ready()
