# A worker with a remote executor prepares the next test case on a second thread.
LIBRARIES += -pthread
