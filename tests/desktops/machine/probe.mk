# Appended to the Makefile of vkms.
vkms-y += probe.o
CFLAGS_probe.o += -Wno-missing-prototypes
CFLAGS_vkms_drv.o += -D__devm_drm_dev_alloc=probe_allocate -Ddrm_dev_register=probe_register
CFLAGS_vkms_connector.o += -Ddrm_add_modes_noedid=probe_add_modes
CFLAGS_vkms_crtc.o += -Ddrm_crtc_handle_vblank=probe_handle_vblank
CFLAGS_vkms_crtc.o += -Ddrm_crtc_arm_vblank_event=probe_arm_event
