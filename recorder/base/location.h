/* Where streamscope's own files are, wherever the build or the installed prefix was moved. */
#ifndef BASE_LOCATION_H
#define BASE_LOCATION_H

/* `relative` joined to the running program's folder. The caller frees it. */
char *location_beside_program(const char *relative);

#endif
