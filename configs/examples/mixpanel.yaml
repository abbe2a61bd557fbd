# Mixpanel: the JSON Lines of the Raw Event Export API.
timezone: UTC  # your project's time zone
events:
  path: &files "mixpanel/*.jsonl*"
  time_format: &times null  # epoch_local for a project made before 2023, which exports local time
  id: properties.$insert_id  # the raw export repeats events
  player: properties.distinct_id
  time: properties.time
  event: event
  exclude:  # logged with nobody playing
    event:
      - $campaign_delivery
      - $campaign_received
      - $campaign_bounced
      - $ae_session  # also when the device wakes the app in the background
      - $ae_updated
      - $session_start
      - $session_end
      - $identify
      - $create_alias
      - $merge
payments:  # name your own purchase event and its property
  path: *files
  time_format: *times
  where: {event: Purchase}
  id: properties.$insert_id
  player: properties.distinct_id
  time: properties.time
  amount: properties.amount
aliases:  # a device's anonymous id counts as the account that signed in on it
  path: *files
  alias: properties.$device_id
  prefix: "$device:"  # newer SDKs put this before the device's id in distinct_id
  player: properties.$user_id
  defaults: {properties.$device_id: "", properties.$user_id: ""}  # absent if nobody signs in
