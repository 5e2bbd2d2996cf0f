# Loads that run past a faulting instruction before its exception is taken.
# The programs have no store and no branch. To fault on a page too, set the actor's data_properties.
contract_observation_clause: ct
contract_execution_clause: [seq]
executor_mode: F+R
max_bb_per_function: 1
faults_allowlist: [opcode-undefined, breakpoint, alignment]
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
  - general-dataxfer
instruction_blocklist: [str, strb, strh, stur, sturb, sturh, stp, stnp]
