# Loads at the mispredicted target of an indirect branch (Spectre v2, within one program).
# The programs have no store and no return. The contract allows what runs right behind a branch.
contract_observation_clause: ct
contract_execution_clause: [sls]
executor_mode: F+R
min_bb_per_function: 3
max_bb_per_function: 4
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
  - general-dataxfer
  - general-indirect_branch
instruction_blocklist: [str, strb, strh, stur, sturb, sturh, stp, stnp]
