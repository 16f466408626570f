methods:
  - {id: weighs, label: Weighs, produces: weights, parameters: {behaviour: weigh}, cost: {fixed: 1, per_1000_features: 0}}
  - {id: weighted, label: Weighted, weights: weighs, parameters: {behaviour: test}, cost: {fixed: 10, per_1000_features: 0}}
  - {id: linear, label: Linear, parameters: {behaviour: correlate}}
  - {id: inspects, label: Inspects, parameters: {behaviour: inspect}}
  - {id: waits, label: Waits, parameters: {behaviour: wait}}
