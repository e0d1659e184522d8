# Prometheus alert rules for gyre's metrics. Name this file under `rule_files`, and fit the thresholds to your service.
#
# gyre's percentiles weigh a stall by its length and Node's do not, so do not copy thresholds from
# alerts on prom-client's or OpenTelemetry's figures.
groups:
  - name: gyre
    rules:
      - alert: EventLoopStuck
        expr: gyre_loop_blocked_seconds > 30
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ or $labels.script $labels.program }}[{{ $labels.pid }}] on {{ $labels.instance }} has been blocked for
            {{ $value | humanizeDuration }}
          description: "`gyre stack {{ $labels.pid }}` shows where it is."

      - alert: EventLoopDelayHigh
        expr: >-
          histogram_quantile(0.99,
            sum by (job, program, script, le) (rate(gyre_loop_delay_seconds_bucket{thread="main"}[5m]))
          ) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            For 1% of the time, {{ or $labels.script $labels.program }} is late by {{ $value | humanizeDuration }} or more
          description: gyre_culprit_stall_seconds_total names the functions that block it.

      - alert: EventLoopSaturated
        expr: >-
          sum without (nodejs_eventloop_state) (
            rate(nodejs_eventloop_time_seconds_total{nodejs_eventloop_state="active", thread="main"}[5m])
          ) > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.script $labels.program }}[{{ $labels.pid }}] on {{ $labels.instance }} is busy for
            {{ $value | humanizePercentage }} of the time
          description: It has no room for more load. Add processes, or move work off the main thread.

      # A culprit's series begins with its first stall, which increase() cannot see. So a series that is new
      # counts whole, provided that its target was being scraped before.
      - alert: EventLoopStalls
        expr: >-
          sum by (job, instance, script, culprit, location, cause) (
            (
              (gyre_culprit_stall_seconds_total unless gyre_culprit_stall_seconds_total offset 10m)
              and on (job, instance) gyre_stalls_total{loop="ended"} offset 10m
            )
            or increase(gyre_culprit_stall_seconds_total[10m])
          ) > 5
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.culprit }} ({{ $labels.location }}) blocked a loop on {{ $labels.instance }} for
            {{ $value | humanizeDuration }} in ten minutes
          description: The cause was {{ $labels.cause }}.

      # The time waited in each second is the mean length of the queue.
      - alert: ThreadPoolBacklog
        expr: >-
          sum by (job, instance, program, script, pid) (rate(gyre_pool_wait_seconds_total{pid!=""}[5m])) > 4
          or sum by (job, instance, program, script, pid) (min_over_time(gyre_pool_jobs_queued[5m])) > 4
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.script $labels.program }}[{{ $labels.pid }}] on {{ $labels.instance }} keeps
            {{ $value | humanize }} jobs waiting for a thread
          description: Raise UV_THREADPOOL_SIZE if they block. If they compute, add cores.
