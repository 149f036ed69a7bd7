# For lava-run with no server: what a server would make of the context in qemu-job.yaml.
available_architectures: [arm64]
parameters: {}
constants:
  posix:
    lava_test_sh_cmd: /bin/sh
    lava_test_results_dir: /lava-%s
    lava_test_shell_file: ~/.bashrc
  spawn_maxread: "4092"
  failure_retry: 1
  boot_retry: 1
  kernel-start-message: Linux version [0-9]
  default-shell-prompt: "lava-test: # "
actions:
  deploy:
    connections: {serial: null}
    methods:
      image:
        parameters:
          guest: {size: 512}
  boot:
    connections: {serial: null}
    methods:
      qemu:
        parameters:
          command: qemu-system-aarch64
          options:
            - -nodefaults -display none -serial stdio -nic none
            - -machine virt,gic-version=3,its=off -cpu neoverse-n1 -m 1024
            - -smp 2 -icount shift=0,sleep=off -rtc clock=vm -no-reboot
