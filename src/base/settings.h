/*
 * settings.h
 *		The extension's configuration parameters.
 */
#ifndef GV_SETTINGS_H
#define GV_SETTINGS_H

extern bool gv_enabled;
extern bool gv_report_refusals;
extern bool gv_debug_force;
extern int gv_debug_hash_bits;
extern bool gv_debug_fused_floats;

extern void gv_define_settings(void);

/*
 * Marks a place where the server can run out of memory or disk.  Raises an
 * error at the Nth such place after groupvalues.debug_fail_at is set to N.
 */
extern void gv_failure_point(const char *what);

#endif /* GV_SETTINGS_H */
