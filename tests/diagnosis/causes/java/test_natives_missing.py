import envaudit
from tests.support.downloads import maven_jar
from tests.support.reports import only
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


def test_a_javacpp_preset_without_its_classifier(sample):
    jars = [maven_jar("org.bytedeco:javacpp:1.5.13"), maven_jar("org.bytedeco:openblas:0.3.31-1.5.13")]
    found = only(envaudit.scan(*jars, platform="linux-x86_64"), "error", "natives-missing")
    assert 'runtimeOnly("org.bytedeco:openblas:0.3.31-1.5.13:linux-x86_64")' in found.remediations[1].summary
    sample(found)
