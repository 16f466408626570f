methods:
  - id: tweedie
    label: Tweedie GLM
    parameters: {variance_power: 1.5}
