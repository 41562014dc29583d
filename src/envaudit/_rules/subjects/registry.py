"""Every subject that a rule can name in `for`."""

from envaudit._rules.subjects.attempt import LOAD_ATTEMPT
from envaudit._rules.subjects.binary import BINARY
from envaudit._rules.subjects.component import COMPONENT
from envaudit._rules.subjects.dependency import DEPENDENCY
from envaudit._rules.subjects.environment import ENVIRONMENT
from envaudit._rules.subjects.failure import CAUSES, failure_subject
from envaudit._rules.subjects.library_group import LIBRARY_GROUP
from envaudit._rules.subjects.package import PACKAGE

LOAD_FAILURE = failure_subject(list(CAUSES))
SUBJECTS = {
    subject.name: subject
    for subject in (BINARY, DEPENDENCY, PACKAGE, LIBRARY_GROUP, COMPONENT, ENVIRONMENT, LOAD_FAILURE, LOAD_ATTEMPT)
}
