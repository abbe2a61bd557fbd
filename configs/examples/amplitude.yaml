# Amplitude: the gzipped JSON Lines files from the Export API's zip archive, unpacked.
timezone: UTC  # keep it: event_time is in UTC and does not say so
events:
  path: "amplitude/**/*.json.gz"
  id: uuid
  player: amplitude_id
  time: event_time
  event: event_type
  session: session_id
payments:
  path: "amplitude/**/*.json.gz"
  where: {event_type: revenue_amount}  # or your own purchase event
  id: uuid
  player: amplitude_id
  time: event_time
  amount: event_properties.$revenue
