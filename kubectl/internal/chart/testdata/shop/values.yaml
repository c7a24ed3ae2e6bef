global: {region: north}
tags: {extras: false}
orders: {enabled: true, size: 2}
users: {enabled: false}
replicas: 1
greeting: "hello {{ .Release.Name }}"
removed: here
free: {}
