size: 1
exports:
  connection: {port: 5432}
