# Messages waiting in each RabbitMQ queue.
#
# By default RabbitMQ exports only the total of all queues, with no queue label, and this rule finds nothing.
# Set prometheus.return_per_object_metrics = true in rabbitmq.conf, or scrape its /metrics/per-object.
rules:
  default: false
  external:
  - seriesQuery: 'rabbitmq_queue_messages_ready{queue!=""}'
    # The broker is in another namespace than its consumers. Every namespace can read this metric.
    resources: {namespaced: false}
    name: {as: queue_depth}
    metricsQuery: 'sum by (queue) (<<.Series>>{<<.LabelMatchers>>})'
