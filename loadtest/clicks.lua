-- For wrk: picks at random places. The argument is a body with %d for the mouse's x and y.
local requests = {}

function init(args)
  for i = 1, 1000 do
    local body = string.format(args[1], math.random(1920), math.random(1080))
    requests[i] = wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
  end
end

function request()
  return requests[math.random(#requests)]
end

function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1000,
    latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout)
end
