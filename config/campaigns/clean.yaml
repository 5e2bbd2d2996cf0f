# The default programs against a contract that allows branch misprediction and store bypass.
# A core with no other kind of speculation keeps it, so any finding is something else.
contract_observation_clause: ct
contract_execution_clause: [cond, bpas]
executor_mode: F+R
