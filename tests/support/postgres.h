/* A real PostgreSQL server, which lasts as long as the test program. */
#pragma once

/* Call it from add_tests(). Skips the program if PostgreSQL is not installed. */
void test_postgres_serve(void);

/* The URL, with a password in it, of a new empty database. It lives until the program ends. */
const char *test_postgres_database(void);

/* Stops the server without warning, and starts it again. */
void test_postgres_crash(void);
void test_postgres_restart(void);

enum { TEST_SQLITE, TEST_POSTGRES, TEST_DATABASES };

/* For loop tests on both, instead of test_postgres_serve(): the end of the loop, which leaves
 * PostgreSQL out if it is not installed. */
int test_databases(void);

/* A new database's path or URL. */
const char *test_database(int kind);
