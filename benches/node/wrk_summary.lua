-- Ends wrk's output with one line: requests, seconds, errors, p99 latency in microseconds.
function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(('%d %f %d %d'):format(summary.requests, summary.duration / 1e6, errors, latency:percentile(99)))
end
