/*
 * People publish what the command writes, so it holds no home directory, user name or argument. Any
 * thread.
 */
#ifndef PRESENTSCOPE_LOG_PUBLISHING_H
#define PRESENTSCOPE_LOG_PUBLISHING_H

/*
 * A path in the home directory becomes relative to the current one, or else begins with "~/". One
 * that names a user in another way begins with ".../". Any other stays as it is. The caller frees
 * the result.
 */
char *publishable_path(const char *path);

/* Older layers took a path, or a piece of a command line, for an app's name. It may be NULL. */
void make_name_publishable(char **name);

#endif
