# Mixpanel: the JSON Lines of the Raw Event Export API.
events:
  path: "mixpanel/*.jsonl*"
  id: properties.$insert_id  # the raw export repeats events
  player: properties.distinct_id
  time: properties.time
  event: event
  exclude: {event: [$campaign_delivery, $campaign_received]}  # messages sent to the player
payments:  # name your own purchase event and its property
  path: "mixpanel/*.jsonl*"
  where: {event: Purchase}
  id: properties.$insert_id
  player: properties.distinct_id
  time: properties.time
  amount: properties.amount
