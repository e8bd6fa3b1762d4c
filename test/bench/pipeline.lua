-- Has wrk send its request 16 times in one write.
function init()
  batch = string.rep(wrk.format(), 16)
end

function request()
  return batch
end
