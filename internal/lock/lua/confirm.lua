-- If the owner still holds the lock: starts a new lease (unless `lease` is 0), and sees to it that
-- later grants get numbers above `number`. Returns {lease left}.
local lease, number = tonumber(ARGV[2]), tonumber(ARGV[3])

if leaseLeft() == 0 then return {0} end
if lease > 0 then
  hold(lease)
  redis.call('PEXPIRE', lastAct, digits(lease + MINUTE))
end
if number > lastFence() then redis.call('SET', fence, digits(number), 'PX', DAY) end
return {leaseLeft()}
