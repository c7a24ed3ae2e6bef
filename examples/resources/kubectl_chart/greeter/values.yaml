greeting: Hello
token: ""
image:
  repository: example.com/greeter
  tag: "1"
