apiVersion: v2
name: shop
version: 1.0.0
appVersion: "2.5"
kubeVersion: ">= 1.20"
dependencies:
  - {name: db, version: 1.0.0, alias: orders, condition: orders.enabled, import-values: [connection]}
  - {name: db, version: 1.0.0, alias: users, condition: users.enabled}
  - {name: extra, version: 1.0.0, tags: [extras]}
  - {name: lib, version: 1.0.0}
