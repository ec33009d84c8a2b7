stackc: 1
name: app
base: 127.0.0.1:57065/base:e3b0c44298-debian12
steps:
- copy:
    image: other:1
    from: /etc/os-release
    to: /a
