# Loads behind a call whose function returns to another place (return-stack speculation).
# The programs have no store, BR or BLR. The contract allows what runs right behind a branch.
contract_observation_clause: ct
contract_execution_clause: [sls]
executor_mode: F+R
min_bb_per_function: 2
max_bb_per_function: 3
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
  - general-dataxfer
  - general-call
instruction_blocklist: [str, strb, strh, stur, sturb, sturh, stp, stnp]
