from tests.helpers import run_python

PROGRAM = """
import jax, numpy as np, tfjax
jax.config.update("jax_num_cpu_devices", 2)
key, audio, lengths = jax.random.key(0), np.random.default_rng(0).random((4, 99), np.float32), np.array([99, 9, 50, 70])

def vary(key, audio, lengths):
    return tfjax.random_speed(key, audio, lengths=lengths)

expected, split = vary(key, audio, lengths), jax.P("batch")
for kind, is_manual in (("Explicit", False), ("Auto", False), ("Auto", True)):
    mesh = jax.make_mesh((2,), ("batch",), (jax.sharding.AxisType[kind],))
    mapped = jax.shard_map(vary, mesh=mesh, in_specs=(jax.P(), split, split), out_specs=split) if is_manual else vary
    arguments = key, *jax.device_put((audio, lengths), jax.NamedSharding(mesh, split))
    program = jax.jit(mapped).lower(*arguments).compile()
    result = program(*arguments)
    np.testing.assert_allclose(result, expected, atol=1e-5)
    print(result.addressable_shards[0].data.shape, "all-gather" in program.as_text())
"""


def test_a_sharded_batch_stays_so_and_gets_the_draws_of_the_whole():
    settings = {"JAX_PLATFORMS": "cpu", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    assert run_python("-c", PROGRAM, env=settings).splitlines() == ["(2, 99) False"] * 3
