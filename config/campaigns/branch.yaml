# Loads on the wrong side of a mispredicted conditional branch (Spectre v1).
# The programs have no store and no other kind of branch, so no other known mechanism can show.
contract_observation_clause: ct
contract_execution_clause: [seq]
executor_mode: F+R
min_bb_per_function: 2
max_bb_per_function: 3
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
  - general-dataxfer
  - general-cond_branch
instruction_blocklist: [str, strb, strh, stur, sturb, sturh, stp, stnp]
