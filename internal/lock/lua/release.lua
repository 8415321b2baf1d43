-- Ends the owner's hold or wait for good. Returns {1} if it held the lock until now.
leaveQueue(owner)
local held = letGo() or redis.call('GET', lastAct) == 'released'
redis.call('SET', lastAct, held and 'released' or 'left', 'PX', MINUTE)
return {held and 1 or 0}
