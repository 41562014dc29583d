"""Every subject that a rule can name in `for`."""

from envaudit._rules.attempt_subject import LOAD_ATTEMPT
from envaudit._rules.binary_subject import BINARY
from envaudit._rules.dependency_subject import DEPENDENCY
from envaudit._rules.environment_subject import ENVIRONMENT
from envaudit._rules.failure_subject import CAUSES, failure_subject
from envaudit._rules.library_group_subject import LIBRARY_GROUP
from envaudit._rules.package_subject import PACKAGE

LOAD_FAILURE = failure_subject(list(CAUSES))
SUBJECTS = {
    subject.name: subject
    for subject in (BINARY, DEPENDENCY, PACKAGE, LIBRARY_GROUP, ENVIRONMENT, LOAD_FAILURE, LOAD_ATTEMPT)
}
