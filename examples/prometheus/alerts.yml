# Every node reports the state of the whole hub, so these take the max or the min across nodes.
groups:
  - name: postrider
    rules:
      - alert: PostriderUnreachable
        expr: up{job="postrider"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or cannot reach its store or its event log."

      - alert: PostriderChannelRefusesEvents
        expr: min by (channel) (postrider_channel_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.channel }} takes no events. For the cause, run postrider status."

      - alert: PostriderDeadLetters
        expr: max by (destination) (postrider_messages{state="dead"}) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.destination }} has {{ $value }} dead letters. Mend the cause and re-queue them."

      - alert: PostriderLoopFailing
        expr: postrider_loop_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.loop }} makes no progress on {{ $labels.instance }}."

      - alert: PostriderDestinationDown
        expr: min by (destination) (postrider_destination_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.destination }} is down. Its messages wait until their deadline."

      - alert: PostriderMessageKeepsFailing
        expr: |
          max by (destination) (postrider_oldest_pending_age_seconds) > 4 * 3600
          unless max by (destination) (postrider_destination_paused) == 1
        labels: { severity: warning }
        annotations:
          summary: "A message to {{ $labels.destination }} has been pending for {{ $value | humanizeDuration }}."

      - alert: PostriderDeliveryBehind
        expr: |
          max by (destination) (postrider_oldest_due_age_seconds) > 300
          unless max by (destination) (postrider_destination_paused) == 1
          unless min by (destination) (postrider_destination_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.destination }} is up, but {{ $value | humanizeDuration }} behind."

      - alert: PostriderSubscriberBehind
        expr: max by (channel) (postrider_channel_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Events of {{ $labels.channel }} wait {{ $value | humanizeDuration }} to be processed."

      - alert: PostriderMessagesHeld
        expr: max by (destination) (postrider_messages{state="held"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} messages to {{ $labels.destination }} are held."

      - alert: PostriderEventsSetAside
        expr: max by (channel) (postrider_set_aside_events) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} events of {{ $labels.channel }} wait to be applied or discarded."

      - alert: PostriderSourceInTrouble
        expr: min by (source) (postrider_source_up) == 0 or max by (source) (postrider_source_unread_events) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The source {{ $labels.source }} is failing, or has events that it could not read."

      - alert: PostriderWarehouseFailing
        expr: max(postrider_warehouse_problems) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The mirror or the audit is failing. For the cause, run postrider status."
