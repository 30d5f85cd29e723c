"""A jitted function that XLA fuses into one kernel."""
import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # other tests share the GPU

import jax
import numpy as np

STEPS, WORDS = 25, 1 << 16


@jax.jit
def step(x):
    return jax.numpy.abs(x) + 2


assert jax.default_backend() == "gpu"
state = jax.device_put(np.zeros(WORDS, np.float32))
for _ in range(STEPS):
    # [step]
    state = step(state)
assert (np.asarray(state) == 2 * STEPS).all()
