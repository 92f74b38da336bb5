storage: uploads
datasets:
  deliveries:
    into: delivery
    key: [org, farmer]
    owner: org
    messages: {weight_positive: The weight must be above zero.}
