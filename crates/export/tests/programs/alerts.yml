# For `promtool test rules`. Each alert has a case that fires it and a near one that must not.
rule_files:
  - ../../deploy/prometheus-alerts.yml

tests:
  - name: a loop that stays blocked
    interval: 1m
    input_series:
      - series: gyre_loop_blocked_seconds{instance="a", program="node", script="server.js", pid="7"}
        values: 0 20 80 0
    alert_rule_test:
      - { eval_time: 1m, alertname: EventLoopStuck }
      - eval_time: 2m
        alertname: EventLoopStuck
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, program: node, script: server.js, pid: "7" }
            exp_annotations:
              summary: server.js[7] on a has been blocked for 1m 20s
              description: "`gyre stack 7` shows where it is."
      - { eval_time: 3m, alertname: EventLoopStuck }

  - name: delay is judged across all instances of a script, on main threads only
    interval: 1m
    input_series:
      - { series: 'gyre_loop_delay_seconds_bucket{instance="a", program="late", thread="main", le="0.25"}', values: 0+5760x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{instance="a", program="late", thread="main", le="0.5"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{instance="a", program="late", thread="main", le="+Inf"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{instance="b", program="late", thread="main", le="0.25"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{instance="b", program="late", thread="main", le="0.5"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{instance="b", program="late", thread="main", le="+Inf"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{program="fine", thread="main", le="0.25"}', values: 0+5950x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{program="fine", thread="main", le="0.5"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{program="fine", thread="main", le="+Inf"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{program="fine", thread="other", le="0.25"}', values: 0+0x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{program="fine", thread="other", le="0.5"}', values: 0+6000x20 }
      - { series: 'gyre_loop_delay_seconds_bucket{program="fine", thread="other", le="+Inf"}', values: 0+6000x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: EventLoopDelayHigh }
      - eval_time: 15m
        alertname: EventLoopDelayHigh
        exp_alerts:
          - exp_labels: { severity: warning, program: late }
            exp_annotations:
              summary: For 1% of the time, late is late by 375ms or more
              description: gyre_culprit_stall_seconds_total names the functions that block it.

  - name: a busy main thread, and a worker that is meant to be busy
    interval: 1m
    input_series:
      - series: nodejs_eventloop_time_seconds_total{instance="a", script="s.js", pid="7", thread="main", nodejs_eventloop_state="active"}
        values: 0+57x20
      - series: nodejs_eventloop_time_seconds_total{instance="a", script="s.js", pid="7", thread="other", nodejs_eventloop_state="active"}
        values: 0+60x20
      - series: nodejs_eventloop_time_seconds_total{instance="a", script="s.js", pid="8", thread="main", nodejs_eventloop_state="active"}
        values: 0+50x20
      - series: nodejs_eventloop_time_seconds_total{instance="a", script="s.js", pid="9", thread="main", nodejs_eventloop_state="idle"}
        values: 0+60x20
    alert_rule_test:
      - eval_time: 20m
        alertname: EventLoopSaturated
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, script: s.js, pid: "7", thread: main }
            exp_annotations:
              summary: s.js[7] on a is busy for 95% of the time
              description: It has no room for more load. Add processes, or move work off the main thread.

  - name: a first stall counts, and so do later ones, but not those from before scraping began
    interval: 1m
    input_series:
      - { series: 'gyre_stalls_total{instance="a", loop="ended"}', values: 0+0x50 }
      - series: gyre_culprit_stall_seconds_total{instance="a", culprit="parse", location="a.js:6", cause="cpu"}
        values: _x15 8+0x19 28+0x15
      - { series: 'gyre_culprit_stall_seconds_total{instance="a", culprit="old"}', values: 900+0.1x50 }
    alert_rule_test:
      - { eval_time: 5m, alertname: EventLoopStalls }
      - eval_time: 16m
        alertname: EventLoopStalls
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, culprit: parse, location: "a.js:6", cause: cpu }
            exp_annotations:
              summary: parse (a.js:6) blocked a loop on a for 8s in ten minutes
              description: The cause was cpu.
      - { eval_time: 30m, alertname: EventLoopStalls }
      - eval_time: 40m
        alertname: EventLoopStalls
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, culprit: parse, location: "a.js:6", cause: cpu }
            exp_annotations:
              summary: parse (a.js:6) blocked a loop on a for 20s in ten minutes
              description: The cause was cpu.

  - name: a pool that is slow, one that is stuck, and one with short bursts
    interval: 1m
    input_series:
      - { series: 'gyre_pool_wait_seconds_total{instance="a", script="slow.js", pid="1", kind="work"}', values: 0+600x20 }
      - { series: 'gyre_pool_jobs_queued{instance="a", script="stuck.js", pid="2", kind="file"}', values: 30+0x20 }
      - { series: 'gyre_pool_wait_seconds_total{instance="a", script="fine.js", pid="3", kind="work"}', values: 0+60x20 }
      - series: gyre_pool_jobs_queued{instance="a", script="fine.js", pid="3", kind="work"}
        values: 0 99 99 0 99 99 0 99 99 0 99 99 0 99 99 0 99 99 0 99 99
    alert_rule_test:
      - eval_time: 20m
        alertname: ThreadPoolBacklog
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, script: slow.js, pid: "1" }
            exp_annotations:
              summary: slow.js[1] on a keeps 10 jobs waiting for a thread
              description: Raise UV_THREADPOOL_SIZE if they block. If they compute, add cores.
          - exp_labels: { severity: warning, instance: a, script: stuck.js, pid: "2" }
            exp_annotations:
              summary: stuck.js[2] on a keeps 30 jobs waiting for a thread
              description: Raise UV_THREADPOOL_SIZE if they block. If they compute, add cores.
