base: python
methods:
  - {id: py-raises, label: Raises, parameters: {behaviour: raise}}
  - {id: py-hangs, label: Hangs, parameters: {behaviour: hang}}
  - {id: py-segfaults, label: Segfaults, parameters: {behaviour: segfault}}
  - {id: py-hoards, label: Hoards, parameters: {behaviour: hoard}}
  - {id: py-declines, label: Declines, parameters: {behaviour: decline}}
  - {id: py-forgets, label: Forgets, parameters: {behaviour: forget}}
  - {id: py-halves, label: Halves, parameters: {behaviour: halve}, produces: weights}
  - {id: py-works, label: Works, parameters: {behaviour: work}}
