methods:
  - {id: raises, label: Raises, parameters: {behaviour: raise}}
  - {id: hangs, label: Hangs, parameters: {behaviour: hang}}
  - {id: segfaults, label: Segfaults, parameters: {behaviour: segfault}}
  - {id: hoards, label: Hoards, parameters: {behaviour: hoard}}
  - {id: misnames, label: Misnames, parameters: {behaviour: misname}}
  - {id: works, label: Works, parameters: {behaviour: work}}
  - {id: dawdles, label: Dawdles, parameters: {behaviour: dawdle, seconds: 1}}
