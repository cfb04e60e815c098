from ._prepare import Prepared as Prepared
from ._prepare import prepare as prepare
from ._read import read as read
