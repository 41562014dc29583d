"""Every subject that a rule can name in `for`."""

from envaudit._rules.attempt_subject import LOAD_ATTEMPT
from envaudit._rules.failure_subject import CAUSES, failure_subject
from envaudit._rules.inventory_subjects import BINARY, DEPENDENCY, ENVIRONMENT, LIBRARY_GROUP, PACKAGE

LOAD_FAILURE = failure_subject(list(CAUSES))
SUBJECTS = {
    subject.name: subject
    for subject in (BINARY, DEPENDENCY, PACKAGE, LIBRARY_GROUP, ENVIRONMENT, LOAD_FAILURE, LOAD_ATTEMPT)
}
