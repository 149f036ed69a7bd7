# `make lava-guest` builds the two images, with perf, perfproof and the hardware models in them.
job_name: perfproof in QEMU
device_type: qemu
visibility: public
priority: medium

timeouts:
  job: {minutes: 45}
  action: {minutes: 5}

context:
  arch: arm64
  machine: virt,gic-version=3,its=off
  cpu: neoverse-n1
  memory: 1024
  no_kvm: true
  extra_options: ["-smp 2", "-icount shift=0,sleep=off", "-rtc clock=vm", "-no-reboot"]

actions:
  - deploy:
      to: tmpfs
      images:
        kernel:
          url: https://files.example.org/perfproof/Image
          # The trace drivers refuse KPTI. LAVA waits for the kernel's banner, so no "quiet".
          image_arg: -kernel {kernel} -append "console=ttyAMA0 kpti=off nokaslr panic=-1 cryptomgr.notests"
        ramdisk:
          url: https://files.example.org/perfproof/initramfs.cpio
          image_arg: -initrd {ramdisk}
          format: cpio.newc
          overlays: {lava: true}

  - boot:
      method: qemu
      media: tmpfs
      prompts: ["perfproof-guest# "]

  - test:
      timeout: {minutes: 30}
      definitions:
        - name: perfproof
          from: git
          repository: https://git.example.org/perfproof.git
          path: runners/lava/perfproof.yaml
          history: false
          parameters:
            CASES: "*"
            REQUIRE: "clock-time-zero clock-time-offset spe-alignment"
            FLAGS: --intrusive
