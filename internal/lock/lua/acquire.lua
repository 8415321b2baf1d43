-- Takes the lock if it is the owner's turn. Otherwise keeps its place in the queue for
-- `patience` milliseconds. Returns {lease left, fencing number, ticket, waiters ahead}.
local lease, patience = tonumber(ARGV[2]), tonumber(ARGV[3])
local attempt, ticket = tonumber(ARGV[4]), tonumber(ARGV[5])

local latest = tonumber(redis.call('GET', lastAct) or 0)
if not latest or attempt < latest then return {0, 0, ticket, 0} end -- overtaken on the way here
if attempt == latest and leaseLeft() > 0 then return {leaseLeft(), lastFence(), ticket, 0} end
redis.call('SET', lastAct, attempt, 'PX', digits(lease + MINUTE))

-- A new attempt means that the last one won no majority. What it did win goes to whoever is first.
letGo()

for _, dead in ipairs(redis.call('ZRANGEBYSCORE', alive, '-inf', digits(now))) do leaveQueue(dead) end

if ticket == 0 then
  local last = redis.call('ZRANGE', queue, -1, -1, 'WITHSCORES')[2] or 0
  ticket = tonumber(redis.call('ZSCORE', queue, owner) or math.max(micros, tonumber(last) + 1))
end
redis.call('ZADD', queue, digits(ticket), owner)
local ahead = redis.call('ZRANK', queue, owner)

local function mayEnter()
  if not isReader(owner) then return kind() == 'none' and ahead == 0 end
  if kind() ~= 'none' and kind() ~= 'zset' then return false end
  for _, waiter in ipairs(redis.call('ZRANGE', queue, 0, ahead)) do
    if not isReader(waiter) then return false end
  end
  return true
end

if mayEnter() then
  leaveQueue(owner)
  hold(lease)
  -- The clock keeps the numbers growing when the counter has been lost.
  local number = math.max(lastFence() + 1, micros)
  redis.call('SET', fence, digits(number), 'PX', DAY)
  return {lease, number, ticket, 0}
end

if patience == 0 then
  leaveQueue(owner)
else
  redis.call('ZADD', alive, digits(now + patience), owner)
  redis.call('PEXPIRE', alive, MINUTE)
  redis.call('PEXPIRE', queue, MINUTE)
end
return {0, 0, ticket, ahead}
