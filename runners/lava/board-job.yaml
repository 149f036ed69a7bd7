# A board that boots by U-Boot and TFTP. Its root needs busybox, and perf for the cases that use it.
job_name: perfproof on a board
device_type: juno-r2
visibility: public
priority: medium

timeouts:
  job: {minutes: 45}
  action: {minutes: 5}

context:
  # The trace drivers refuse KPTI.
  extra_kernel_args: kpti=off

actions:
  - deploy:
      to: tftp
      kernel:
        url: https://files.example.org/juno/Image
        type: image
      dtb:
        url: https://files.example.org/juno/juno-r2.dtb
      ramdisk:
        url: https://files.example.org/juno/rootfs.cpio.gz
        compression: gz

  - boot:
      method: u-boot
      commands: ramdisk
      prompts: ["/ #"]

  - test:
      timeout: {minutes: 30}
      definitions:
        - name: perfproof
          from: git
          repository: https://git.example.org/perfproof.git
          path: runners/lava/perfproof.yaml
          history: false
          parameters:
            # build/arm64/perfproof. Leave this out if the root already has it.
            PERFPROOF_URL: https://files.example.org/perfproof/perfproof
            REQUIRE: "clock-time-zero clock-time-offset"
