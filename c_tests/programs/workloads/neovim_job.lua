-- Exercises what an editing session asks of libuv: jobs, terminals, RPC, timers and file watching.
-- Run: nvim --clean --headless -l neovim_job.lua
local api, fn, uv = vim.api, vim.fn, vim.uv
local PATIENCE_MS = 20000

local function eq(got, want)
  if not vim.deep_equal(got, want) then
    error(('got %s, want %s'):format(vim.inspect(got):sub(1, 300), vim.inspect(want):sub(1, 300)), 2)
  end
end

local function await(what, condition)
  if not vim.wait(PATIENCE_MS, condition, 5) then error('timed out waiting for ' .. what, 2) end
end

-- jobwait() loses the status of a job that ends too soon, so statuses are collected as they come.
local statuses = {}

local function start_job(command, options)
  local function on_exit(job, status) statuses[job] = status end
  return fn.jobstart(command, vim.tbl_extend('error', options or {}, { on_exit = on_exit }))
end

local function exit_status(job)
  await('a job to end', function() return statuses[job] ~= nil end)
  return statuses[job]
end

-- Runs a command in a terminal buffer; the second result waits for text to appear there.
local function open_terminal(command)
  vim.cmd.enew()
  local buffer = api.nvim_get_current_buf()
  return start_job(command, { term = true }), function(text)
    await(text, function()
      return table.concat(api.nvim_buf_get_lines(buffer, 0, -1, false), '\n'):find(text, 1, true) ~= nil
    end)
  end
end

local checks = {}
local function check(name, body)
  table.insert(checks, { name = name, body = body })
end

check('job_streams', function()
  local lines, output = {}, nil
  for i = 1, 50000 do lines[i] = 'line ' .. i end
  local job = start_job({ 'cat' }, { stdout_buffered = true, on_stdout = function(_, got) output = got end })
  fn.chansend(job, lines)
  fn.chanclose(job, 'stdin')
  eq(exit_status(job), 0)
  eq(output, lines)
end)

check('job_statuses', function()
  local jobs = {}
  for i = 1, 16 do jobs[i] = start_job({ 'sh', '-c', 'exit ' .. i }) end
  for i, job in ipairs(jobs) do eq(exit_status(job), i) end
  local sleeper = start_job({ 'sleep', '30' })
  fn.jobstop(sleeper)
  eq(exit_status(sleeper), 128 + uv.constants.SIGTERM)
end)

check('system', function(dir)
  local script = 'echo "$WORD $(pwd -P)"; cat >&2; exit 3'
  local result = vim.system({ 'sh', '-c', script }, { cwd = dir, env = { WORD = 'in' }, stdin = 'x' }):wait()
  eq({ result.stdout, result.stderr, result.code }, { 'in ' .. dir .. '\n', 'x', 3 })
  eq(vim.system({ 'sleep', '30' }, { timeout = 50 }):wait(PATIENCE_MS).code, 124)
  local started, message = pcall(vim.system, { dir .. '/absent' })
  eq({ started, message:match('ENOENT') }, { false, 'ENOENT' })
end)

check('filter_buffer', function()
  vim.cmd.enew()
  api.nvim_buf_set_lines(0, 0, -1, false, { 'pear', 'apple', 'fig' })
  vim.cmd('silent %!sort')
  eq(api.nvim_buf_get_lines(0, 0, -1, false), { 'apple', 'fig', 'pear' })
end)

check('terminal', function()
  local shell, await_text = open_terminal({ 'sh' })
  fn.chansend(shell, 'test -t 0 && echo "tty $((6 * 7))"\n')
  await_text('tty 42')
  fn.jobresize(shell, 61, 17)
  fn.chansend(shell, 'stty size\n')
  await_text('17 61')
  fn.chansend(shell, 'exit 5\n')
  eq(exit_status(shell), 5)
end)

-- The inner editor drives a real TTY, and talks to its own server process over pipes.
check('editor_in_terminal', function(dir)
  local file = dir .. '/note'
  fn.writefile({ 'first line' }, file)
  local editor, await_text = open_terminal({ vim.v.progpath, '--clean', '-n', file })
  await_text('first line')
  fn.chansend(editor, 'otyped line')
  await_text('typed line')
  fn.chansend(editor, '\28\14:wq\r') -- CTRL-\ CTRL-N leaves insert mode without Escape's timeout.
  eq(exit_status(editor), 0)
  eq(fn.readfile(file), { 'first line', 'typed line' })
end)

check('rpc', function(dir)
  local child = start_job({ vim.v.progpath, '--clean', '--embed', '--headless' }, { rpc = true })
  for mode, wanted in pairs({ pipe = dir .. '/socket', tcp = '127.0.0.1:0' }) do
    local address = fn.rpcrequest(child, 'nvim_call_function', 'serverstart', { wanted })
    local channel = fn.sockconnect(mode, address, { rpc = true })
    eq(fn.rpcrequest(channel, 'nvim_eval', 'repeat("ab", 500000)'), ('ab'):rep(500000))
    fn.chanclose(channel)
  end
  fn.rpcnotify(child, 'nvim_command', 'cquit 4')
  eq(exit_status(child), 4)
end)

check('timers', function()
  local fired = {}
  for _, delay in ipairs({ 30, 10, 20, 15 }) do
    local timer = uv.new_timer()
    timer:start(delay, 0, function()
      table.insert(fired, delay)
      timer:close()
    end)
    if delay == 15 then timer:close() end
  end
  await('three timers', function() return #fired == 3 end)
  eq(fired, { 10, 20, 30 })

  local ticks = 0
  local repeating = fn.timer_start(2, function() ticks = ticks + 1 end, { ['repeat'] = 5 })
  await('a repeating timer to end', function() return #fn.timer_info(repeating) == 0 end)
  eq(ticks, 5)
end)

check('watch_directory', function(dir)
  local seen, watcher = {}, uv.new_fs_event()
  watcher:start(dir, {}, function(_, name, events)
    seen[name .. (events.rename and ' moved' or ' changed')] = true
  end)
  vim.cmd.enew()
  api.nvim_buf_set_lines(0, 0, -1, false, { 'text' })
  vim.cmd('silent write ' .. fn.fnameescape(dir .. '/draft'))
  await('the write', function() return seen['draft moved'] and seen['draft changed'] end)
  assert(uv.fs_rename(dir .. '/draft', dir .. '/final'))
  await('the rename', function() return seen['final moved'] end)
  watcher:close()
end)

check('poll_file', function(dir)
  local file, poller, grew = dir .. '/log', uv.new_fs_poll(), false
  fn.writefile({}, file)
  poller:start(file, 5, function(_, before, now) grew = grew or now.size > before.size end)
  await('the file to grow', function()
    fn.writefile({ 'more' }, file, 'a')
    return grew
  end)
  poller:close()
end)

check('pool_and_threads', function()
  local squares, woken_with = {}, nil
  local work = uv.new_work(function(n) return n, n * n end, function(n, square) squares[n] = square end)
  for n = 1, 5 do work:queue(n) end
  await('the pool', function() return vim.tbl_count(squares) == 5 end)
  eq(squares, { 1, 4, 9, 16, 25 })

  local wakeup = uv.new_async(function(word) woken_with = word end)
  uv.new_thread(function(async) async:send('hello') end, wakeup):join()
  await('the wake-up', function() return woken_with ~= nil end)
  eq(woken_with, 'hello')
  wakeup:close()
end)

check('signal', function()
  local caught = false
  api.nvim_create_autocmd('Signal', { pattern = 'SIGUSR1', callback = function() caught = true end })
  uv.kill(uv.os_getpid(), 'sigusr1')
  await('SIGUSR1', function() return caught end)
end)

vim.o.swapfile = false
for _, each in ipairs(checks) do
  local dir = fn.tempname()
  fn.mkdir(dir)
  each.body(uv.fs_realpath(dir))
  io.stdout:write('ok ', each.name, '\n')
  io.stdout:flush()
end
